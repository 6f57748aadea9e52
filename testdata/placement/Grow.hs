-- Adds capabilities under -qa, and reports what is pinned and what is not.
import Control.Concurrent
import Control.Monad
import Data.List (nub)
import Foreign
import Foreign.C
import GHC.Conc (getNumProcessors)
import System.Directory (listDirectory)
import System.Environment (getArgs)

foreign import ccall unsafe "sched_getaffinity" getAffinity :: CInt -> CSize -> Ptr Word64 -> IO CInt

allowedCPUs :: CInt -> IO [Int]
allowedCPUs thread = withArray (replicate 128 0) $ \p -> do
  throwErrnoIfMinus1_ "sched_getaffinity" (getAffinity thread 1024 p)
  mask <- peekArray 128 p
  pure [64 * i + b | (i, w) <- zip [0 ..] mask, b <- [0 .. 63], testBit w b]

-- The monitor may not have named itself yet.
findMonitor :: IO CInt
findMonitor = do
  threads <- listDirectory "/proc/self/task"
  named <- filterM (\t -> (== "hs:monitor\n") <$> readFile ("/proc/self/task/" ++ t ++ "/comm")) threads
  case named of
    [t] -> pure (read t)
    _ -> threadDelay 1000 >> findMonitor

main :: IO ()
main = do
  [n] <- map read <$> getArgs
  processors <- getNumProcessors
  putStrLn ("processors " ++ show processors)
  setNumCapabilities n
  sets <- forM [0 .. n - 1] $ \c -> do
    v <- newEmptyMVar
    _ <- forkOn c (allowedCPUs 0 >>= putMVar v)
    takeMVar v
  let pinned = [cpu | [cpu] <- sets]
  putStrLn (unwords ["pinned", show (length pinned), "distinct", show (length (nub pinned))])
  monitor <- findMonitor >>= allowedCPUs
  putStrLn ("monitor " ++ show (length monitor))
