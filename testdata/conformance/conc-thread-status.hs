-- threadStatus decodes the RTS's why_blocked numbers; ThreadIds are ordered by creation.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.List (sort)
import Foreign.C
import GHC.Conc
import System.Mem
foreign import ccall safe "usleep" usleep :: CUInt -> IO CInt
foreign import ccall interruptible "usleep" usleepI :: CUInt -> IO CInt

settle :: ThreadId -> IO ThreadStatus
settle t = threadStatus t >>= \s -> if s `elem` [ThreadRunning, ThreadBlocked BlockedOnOther] then yield >> settle t else pure s

main :: IO ()
main = do
  myThreadId >>= threadStatus >>= print
  e <- newEmptyMVar; f <- newMVar (); v <- newTVarIO False
  shield <- forkOn 0 (uninterruptibleMask_ (readMVar e))
  _ <- settle shield
  ts <- forM [ ("take", takeMVar e), ("put", putMVar f ()), ("read", readMVar e)
             , ("stm", atomically (readTVar v >>= \b -> unless b retry))
             , ("safe call", void (usleep 60000000)), ("interruptible call", void (usleepI 60000000))
             , ("throwTo", killThread shield), ("returned", pure ())
             , ("uncaught", throwIO ThreadKilled) ] $ \(s, act) -> do
    t <- forkOn 0 act
    labelThread t s
    settle t >>= \st -> putStrLn (s ++ ": " ++ show st)
    pure t
  killThread (head ts)
  settle (head ts) >>= print
  performMajorGC
  print (sort ts == ts, take 9 (show shield))
