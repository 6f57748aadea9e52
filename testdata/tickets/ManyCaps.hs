-- One thread for each capability; report the CPUs that the OS thread under it may use.
import Control.Concurrent
import Control.Monad
import Data.List (nub)
import Foreign
import Foreign.C

foreign import ccall unsafe "sched_getaffinity" getAffinity :: CInt -> CSize -> Ptr Word64 -> IO CInt

allowedCPUs :: IO [Int]
allowedCPUs = withArray (replicate 64 0) $ \p -> do
  throwErrnoIfMinus1_ "sched_getaffinity" (getAffinity 0 512 p)
  mask <- peekArray 64 p
  pure [64 * i + b | (i, w) <- zip [0 ..] mask, b <- [0 .. 63], testBit w b]

main :: IO ()
main = do
  n <- getNumCapabilities
  answers <- forM [0 .. n - 1] $ \c -> do
    v <- newEmptyMVar
    v <$ forkOn c (allowedCPUs >>= putMVar v)
  sets <- mapM takeMVar answers
  let pinned = [cpu | [cpu] <- sets]
  putStrLn (unwords ["capabilities", show n, "pinned", show (length pinned), "distinct", show (length (nub pinned))])
