-- setNumCapabilities goes up and down while threads allocate, commit, spark, sleep and make safe calls.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Foreign.C
import GHC.Conc
import System.Mem

foreign import ccall safe "usleep" safeSleep :: CUInt -> IO CInt

main :: IO ()
main = do
  stop <- newIORef False
  locked <- newMVar (0 :: Int)
  committed <- newTVarIO (0 :: Int)
  let size n = length (show [n .. n + 200 :: Int])
      activities =
        [ void . evaluate . size
        , \n -> let x = size n in void (evaluate (x `par` size (n + 1) `pseq` x))
        , \_ -> threadDelay 200
        , \_ -> void (safeSleep 200)
        ]
      loop activity n = readIORef stop >>= \s -> if s then pure n else do
        () <- activity n
        modifyMVar_ locked (evaluate . (+ 1))
        atomically (readTVar committed >>= \k -> writeTVar committed $! k + 1)
        yield
        loop activity (n + 1)
  results <- forM (zip (cycle activities) (replicate 4 forkIO ++ map forkOn [1 .. 8])) $ \(activity, fork) -> do
    v <- newEmptyMVar
    v <$ fork (loop activity 0 >>= putMVar v)
  obeyed <- forM (concat (replicate 2 [4, 1, 8, 2, 3, 1, 6, 5])) $ \n -> do
    setNumCapabilities n
    seen <- readTVarIO committed
    atomically (readTVar committed >>= \k -> when (k < seen + 30) retry)
    when (n == 2) performMajorGC
    (== n) <$> getNumCapabilities
  writeIORef stop True
  steps <- sum <$> mapM takeMVar results
  counts <- sequence [readMVar locked, readTVarIO committed]
  print (and obeyed, map (== steps) counts)
